# The examples and the tests, on an installed storewatch. `run` copies them here, out of the tree.

cmake_minimum_required(VERSION 3.16)
project(storewatch_tests C CXX)

add_subdirectory(c-example)
add_subdirectory(cpp-example)

find_package(storewatch REQUIRED)
find_package(OpenSSL 3 REQUIRED)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)

add_library(support OBJECT support.c)
target_link_libraries(support PUBLIC storewatch::storewatch OpenSSL::SSL pthread)

add_executable(c_tests main.c admission.c arguments.c differential.c features.c installers.c
    keys.c lifetimes.c openssl.c process.c renewals.c resumption.c revocation.c sources.c)
target_link_libraries(c_tests PRIVATE support)

add_executable(cpp_tests wrapper.cpp)
target_link_libraries(cpp_tests PRIVATE support)

# Compiled against the header, but not linked to the library.
add_executable(unload unload.c)
target_include_directories(unload PRIVATE
    $<TARGET_PROPERTY:storewatch::storewatch,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(unload PRIVATE dl)

# Code with the OpenSSL helper in it, and a host that unloads it.
add_library(plugin MODULE plugin.c)
target_link_libraries(plugin PRIVATE storewatch::storewatch OpenSSL::SSL)
add_executable(plugin_host plugin_host.c)
target_link_libraries(plugin_host PRIVATE OpenSSL::SSL dl)
