# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(example CXX)

find_package(aoti 1.0 REQUIRED)

add_executable(run_model ../run_model.cc)
target_link_libraries(run_model PRIVATE aoti::aoti)

add_library(nms_op MODULE ../nms/nms_op.cc)
target_link_libraries(nms_op PRIVATE aoti::plugin)
