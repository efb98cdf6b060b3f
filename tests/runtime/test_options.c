// Versions, options, and the functions that exist only so that clients load.
#include "runtime/checks.h"

#include "aclnnop/aclnn_npu_format_cast.h"

static void versions_need_no_start_up(void)
{
    aclCANNPackageVersion version;
    assert_ok(aclsysGetCANNVersion(ACL_PKG_NAME_OPP, &version));
    assert_string_equal(version.version, "9.2.0");
    char text[ACL_PKG_VERSION_MAX_SIZE];
    assert_ok(aclsysGetVersionStr((char[]){"runtime"}, text));
    assert_string_equal(text, "9.2.0");
    assert_refused(aclsysGetCANNVersion(99, &version), BAD_PARAM, "name is 99");
    assert_refused(aclsysGetVersionStr(NULL, text), BAD_PARAM, "pkgName is null");
}

static void a_family_name_selects_one_of_its_chips(void)
{
    setenv("TOPROPE_SOC", "Ascend910B", 1);
    assert_string_equal(aclrtGetSocName(), "Ascend910B3");
    setenv("TOPROPE_SOC", "Ascend950", 1);
    assert_string_equal(aclrtGetSocName(), "Ascend950");
}

static void options_are_kept(void)
{
    int64_t value;
    assert_ok(aclrtSetSysParamOpt(ACL_OPT_DETERMINISTIC, 2));
    assert_ok(aclrtGetSysParamOpt(ACL_OPT_DETERMINISTIC, &value));
    assert_int_equal(value, 2);
    assert_ok(aclrtGetSysParamOpt(ACL_OPT_STRONG_CONSISTENCY, &value));
    assert_int_equal(value, 0);
    assert_refused(aclrtCtxSetSysParamOpt(3, 1), BAD_PARAM, "opt is 3");
    assert_refused(aclSetCompileopt(0, NULL), BAD_PARAM, "value is null");
}

static void devices_describe_themselves(void)
{
    int32_t is_active;
    assert_ok(aclrtGetPrimaryCtxState(0, NULL, &is_active));
    assert_false(is_active);
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtGetPrimaryCtxState(0, NULL, &is_active));
    assert_true(is_active);
    int64_t cores;
    assert_ok(aclGetDeviceCapability(0, ACL_DEVICE_INFO_AI_CORE_NUM, &cores));
    assert_in_range(cores, 1, sysconf(_SC_NPROCESSORS_CONF));
    assert_refused(aclGetDeviceCapability(1, ACL_DEVICE_INFO_L2_SIZE, &cores),
                   ACL_ERROR_RT_INVALID_DEVICEID, "no device 1");
}

static void a_lacking_feature_is_named(void)
{
    const aclError lacking = ACL_ERROR_FEATURE_UNSUPPORTED;
    assert_ok(aclrtSetDeviceSatMode(ACL_RT_OVERFLOW_MODE_INFNAN));
    assert_refused(aclrtSetDeviceSatMode(ACL_RT_OVERFLOW_MODE_SATURATION), lacking, "saturating");
    assert_refused(aclmdlInitDump(), lacking, "aclmdlInitDump: toprope does not support dumps");
    assert_refused(aclrtBinaryGetFunction(NULL, "", NULL), lacking, "kernels compiled for Ascend");
}

static void every_format_is_nd(void)
{
    aclTensor *weight = aclCreateTensor((int64_t[]){3, 5}, 2, ACL_FLOAT16, NULL, 0, ACL_FORMAT_ND,
                                        (int64_t[]){15}, 1, NULL);
    int64_t *shape;
    uint64_t rank;
    int format;
    assert_ok(aclnnNpuFormatCastCalculateSizeAndFormat(weight, ACL_FORMAT_FRACTAL_NZ, ACL_FLOAT16,
                                                       &shape, &rank, &format));
    assert_int_equal(format, ACL_FORMAT_ND);
    assert_int_equal(rank, 2);
    assert_memory_equal(shape, ((int64_t[]){3, 5}), 2 * sizeof *shape);
    release_axes(shape);
    assert_ok(aclDestroyTensor(weight));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CHILD_TEST(versions_need_no_start_up),  CHILD_TEST(a_family_name_selects_one_of_its_chips),
        CHILD_TEST(options_are_kept),           CHILD_TEST(devices_describe_themselves),
        CHILD_TEST(a_lacking_feature_is_named), CHILD_TEST(every_format_is_nd),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
