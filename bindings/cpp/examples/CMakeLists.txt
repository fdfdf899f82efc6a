cmake_minimum_required(VERSION 3.16)
project(storewatch_cpp_example CXX)

find_package(storewatch 0.1 REQUIRED)
find_package(OpenSSL 3 REQUIRED)

add_executable(cpp_server server.cpp)
target_compile_features(cpp_server PRIVATE cxx_std_17)
target_link_libraries(cpp_server PRIVATE storewatch::storewatch OpenSSL::SSL)
