# find_package(Velu) picks the libraries that suit the compiler's flags, and defines:
#
#   Velu::all       the suites hybrid, compact and default, by either evaluator
#   Velu::hybrid    the same by NR-OT alone
#   Velu::compact   the compact suite alone
#   Velu_ABI        the folder of lib/ that they come from
#
# Each target is a component too. The flags are CMAKE_C_FLAGS, those of the build type and the
# folder's compile options. Put any that are set on a target alone in the list VELU_FLAGS.
#
# With VELU_RAM_CODE on, a Cortex-M4, M7 or M33 runs the hot assembly from RAM. Its sections are
# named .data.velu_ram_code.*, so the start-up code copies them with the other data.

include("${CMAKE_CURRENT_LIST_DIR}/VeluAbi.cmake")
get_filename_component(_velu_root "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)

_velu_choose_abi(Velu_ABI _velu_problem)
if(NOT _velu_problem AND NOT IS_DIRECTORY "${_velu_root}/lib/${Velu_ABI}")
  set(_velu_problem "this package has no lib/${Velu_ABI}")
endif()
set(_velu_ending ".a")
if(VELU_RAM_CODE)
  set(_velu_ending "_ram.a")
  if(NOT _velu_problem AND NOT Velu_ABI MATCHES "^armv7e-m")
    set(_velu_problem "VELU_RAM_CODE is for a Cortex-M4, M7 or M33, and this is ${Velu_ABI}")
  endif()
endif()
foreach(_velu_suites IN LISTS Velu_FIND_COMPONENTS)
  if(EXISTS "${_velu_root}/lib/${Velu_ABI}/libvelu_${_velu_suites}${_velu_ending}")
    set(Velu_${_velu_suites}_FOUND TRUE)
  elseif(NOT _velu_problem AND Velu_FIND_REQUIRED_${_velu_suites})
    set(_velu_problem "this package has no lib/${Velu_ABI}/libvelu_${_velu_suites}${_velu_ending}")
  endif()
endforeach()
if(_velu_problem)
  set(Velu_FOUND FALSE)
  set(Velu_NOT_FOUND_MESSAGE "Velu has no library for this build: ${_velu_problem}.")
  return()
endif()

foreach(_velu_suites all hybrid compact)
  set(_velu_library "${_velu_root}/lib/${Velu_ABI}/libvelu_${_velu_suites}${_velu_ending}")
  if(EXISTS "${_velu_library}" AND NOT TARGET Velu::${_velu_suites})
    add_library(Velu::${_velu_suites} STATIC IMPORTED GLOBAL)
    set_target_properties(Velu::${_velu_suites} PROPERTIES
      IMPORTED_LOCATION "${_velu_library}" INTERFACE_INCLUDE_DIRECTORIES "${_velu_root}/include")
    if(Velu_ABI MATCHES "linux")
      set_target_properties(Velu::${_velu_suites} PROPERTIES INTERFACE_LINK_LIBRARIES "pthread;dl;m")
    endif()
  endif()
endforeach()
if(NOT Velu_FIND_QUIETLY)
  message(STATUS "Velu: using the libraries for ${Velu_ABI}")
endif()
