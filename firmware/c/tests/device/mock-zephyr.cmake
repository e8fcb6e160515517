# What a module sees of Zephyr, which keeps the processor's flags out of CMAKE_C_FLAGS.
separate_arguments(TOOLCHAIN_C_FLAGS UNIX_COMMAND "${CMAKE_C_FLAGS}")
set(CMAKE_C_FLAGS "")
add_library(zephyr_interface INTERFACE)
target_compile_options(zephyr_interface INTERFACE ${TOOLCHAIN_C_FLAGS})
target_link_options(zephyr_interface INTERFACE ${TOOLCHAIN_C_FLAGS})

function(zephyr_include_directories)
  target_include_directories(zephyr_interface INTERFACE ${ARGV})
endfunction()

function(zephyr_link_libraries)
  target_link_libraries(zephyr_interface INTERFACE ${ARGV})
endfunction()

function(zephyr_linker_sources place script)
  file(STRINGS ${script} pattern)
  if(NOT "${place} ${pattern}" STREQUAL "RAMFUNC_SECTION *(.data.velu_ram_code.*)")
    message(FATAL_ERROR "the mock cannot put ${pattern} in ${place}")
  endif()
endfunction()

set(CONFIG_VELU y)
set(CONFIG_VELU_SUITES ${SUITES})
add_subdirectory(${PACKAGE}/zephyr velu)
target_link_libraries(device PRIVATE zephyr_interface)
