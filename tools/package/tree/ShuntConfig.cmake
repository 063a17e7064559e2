# find_package(Shunt) gives these targets, each with shunt.h on the include path:
#   Shunt::Shunt    libshunt.so, in front of the BLAS that is named after it
#   Shunt::BLAS     the drop-in for libblas.so.3
#   Shunt::LAPACK   the drop-ins for liblapack.so.3 and libblas.so.3
#   Shunt::command  bin/shunt
if(CMAKE_VERSION VERSION_LESS 3.13)
  set(Shunt_FOUND FALSE)
  set(Shunt_NOT_FOUND_MESSAGE "Shunt's targets need CMake 3.13 or later")
  return()
endif()
if(TARGET Shunt::Shunt)
  return()
endif()

# Links are resolved first, since /lib may stand for /usr/lib.
get_filename_component(_shunt_prefix "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
get_filename_component(_shunt_prefix "${_shunt_prefix}/../../../.." ABSOLUTE)

function(_shunt_add_library target path)
  get_filename_component(soname "${path}" NAME)
  add_library(${target} SHARED IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION "${_shunt_prefix}/${path}"
    IMPORTED_SONAME "${soname}"
    INTERFACE_INCLUDE_DIRECTORIES "${_shunt_prefix}/include"
    ${ARGN})
endfunction()

# Shunt has all of the BLAS's routines, so --as-needed would drop the BLAS that is to be its host.
_shunt_add_library(Shunt::Shunt lib/libshunt.so.1 INTERFACE_LINK_OPTIONS "LINKER:--no-as-needed")
_shunt_add_library(Shunt::BLAS lib/shunt/libblas.so.3)
_shunt_add_library(Shunt::LAPACK lib/shunt/liblapack.so.3 INTERFACE_LINK_LIBRARIES Shunt::BLAS)

add_executable(Shunt::command IMPORTED)
set_target_properties(Shunt::command PROPERTIES IMPORTED_LOCATION "${_shunt_prefix}/bin/shunt")
unset(_shunt_prefix)
