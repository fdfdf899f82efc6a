cmake_minimum_required(VERSION 3.16)
project(storewatch_c_example C)

find_package(storewatch 0.1 REQUIRED)
find_package(OpenSSL 3 REQUIRED)

add_executable(c_server server.c)
target_link_libraries(c_server PRIVATE storewatch::storewatch OpenSSL::SSL)

add_executable(c_server_static server.c)
target_link_libraries(c_server_static PRIVATE storewatch::static OpenSSL::SSL)
