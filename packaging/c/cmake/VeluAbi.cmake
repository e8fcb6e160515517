# Asks the compiler what it builds for, by having it preprocess abi.h.

# Sets `abi` to a folder of lib/, or else `problem` to why there is none.
function(_velu_choose_abi abi problem)
  set(language C)
  if(NOT CMAKE_C_COMPILER_LOADED)
    set(language CXX)
  endif()
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  get_directory_property(options COMPILE_OPTIONS)
  separate_arguments(flags NATIVE_COMMAND
    "${CMAKE_${language}_COMPILER_ARG1} ${CMAKE_${language}_FLAGS} ${CMAKE_${language}_FLAGS_${type}}")
  if(CMAKE_${language}_COMPILER_TARGET AND CMAKE_${language}_COMPILER_ID MATCHES Clang)
    list(APPEND flags "--target=${CMAKE_${language}_COMPILER_TARGET}")
  endif()
  # Generator expressions have no value yet.
  string(GENEX_STRIP "${options};${VELU_FLAGS}" options)
  foreach(option IN LISTS options)
    if(option MATCHES "^SHELL:(.*)")
      separate_arguments(option UNIX_COMMAND "${CMAKE_MATCH_1}")
    endif()
    list(APPEND flags ${option})
  endforeach()

  execute_process(COMMAND "${CMAKE_${language}_COMPILER}" ${flags} -w -E -P "${_velu_root}/cmake/abi.h"
    OUTPUT_VARIABLE answer ERROR_VARIABLE complaint)
  string(REPLACE ";" " " flags "${flags}")
  set(${abi} "" PARENT_SCOPE)
  set(${problem} "" PARENT_SCOPE)
  if(answer MATCHES "velu_abi \"([^\"]*)\"")
    set(${abi} "${CMAKE_MATCH_1}" PARENT_SCOPE)
  elseif(answer MATCHES "velu_none \"([^\"]*)\"")
    set(${problem} "${CMAKE_MATCH_1}. The compiler is ${CMAKE_${language}_COMPILER}, and its flags are '${flags}'" PARENT_SCOPE)
  else()
    set(${problem} "${CMAKE_${language}_COMPILER} cannot preprocess with the flags '${flags}': ${complaint}" PARENT_SCOPE)
  endif()
endfunction()
