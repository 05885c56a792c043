cmake_minimum_required(VERSION 3.16)
project(print_changes LANGUAGES CXX)

find_package(Adit REQUIRED)
add_executable(print_changes print_changes.cpp)
target_link_libraries(print_changes PRIVATE Adit::Subscriber)
