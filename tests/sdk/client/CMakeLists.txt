cmake_minimum_required(VERSION 3.22)
project(client C)

find_package(toprope 0.1 REQUIRED)
add_executable(client client.c)
target_link_libraries(client PRIVATE toprope::acl)
