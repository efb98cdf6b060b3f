// error [destroyed-handle] aclDestroyTensorList: a member, which the list owns, is an aclTensor
#include "program.h"

static void play(bool is_fixed)
{
    const aclTensor *member = view_of(x.data, COUNT, 1, 0);
    aclTensorList *list = aclCreateTensorList(&member, 1);
    if (!is_fixed)
        OK(aclDestroyTensor(member));
    OK(aclDestroyTensorList(list)); // mistake
}
