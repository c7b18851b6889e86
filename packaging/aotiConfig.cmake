# find_package(aoti) gives three targets:
#
#   aoti::aoti     the library, for a program that runs models
#   aoti::plugin   the headers alone, for a plugin of custom ops
#   aoti::cli      the aoti command

if(TARGET aoti::aoti)
  return()
endif()

# Through a link such as /lib, the parent folder would be the wrong one.
get_filename_component(_aoti_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_aoti_prefix "${_aoti_prefix}/../../.." ABSOLUTE)

add_library(aoti::plugin INTERFACE IMPORTED)
set_target_properties(aoti::plugin PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_aoti_prefix}/include")
if(CMAKE_CXX_COMPILER_LOADED)
  set_target_properties(aoti::plugin PROPERTIES INTERFACE_COMPILE_FEATURES cxx_std_17)
endif()

add_library(aoti::aoti SHARED IMPORTED)
set_target_properties(aoti::aoti PROPERTIES
  IMPORTED_LOCATION "${_aoti_prefix}/lib/libaoti.so.1"
  IMPORTED_SONAME libaoti.so.1
  INTERFACE_LINK_LIBRARIES aoti::plugin)

add_executable(aoti::cli IMPORTED)
set_target_properties(aoti::cli PROPERTIES IMPORTED_LOCATION "${_aoti_prefix}/bin/aoti")

unset(_aoti_prefix)
