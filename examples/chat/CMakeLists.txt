# docs/chat.md says how to build this.
cmake_minimum_required(VERSION 3.24)
project(chat C CXX)

set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
set(TOKENIZERS_ARCHIVE "" CACHE FILEPATH "The source archive of pytorch-tokenizers 1.0.1")
if(NOT EXISTS "${TOKENIZERS_ARCHIVE}")
  message(FATAL_ERROR "Set TOKENIZERS_ARCHIVE to pytorch_tokenizers-1.0.1.tar.gz")
endif()

set(SUPPORT_REGEX_LOOKAHEAD ON CACHE BOOL "")
set(SPM_ENABLE_TCMALLOC OFF CACHE BOOL "")
include(FetchContent)
FetchContent_Declare(tokenizers URL "${TOKENIZERS_ARCHIVE}")
FetchContent_MakeAvailable(tokenizers)
foreach(library tokenizers regex_lookahead)
  target_compile_definitions(${library} PRIVATE TK_LOG_ENABLED=0)
endforeach()

find_package(aoti 1.4 REQUIRED)

add_executable(chat chat.cc)
target_compile_features(chat PRIVATE cxx_std_17)
target_link_libraries(chat PRIVATE aoti::aoti tokenizers::tokenizers)
