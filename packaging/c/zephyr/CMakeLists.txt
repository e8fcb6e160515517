if(CONFIG_VELU)
  # Zephyr keeps the processor's flags here, and not in CMAKE_C_FLAGS.
  set(VELU_FLAGS ${TOOLCHAIN_C_FLAGS})
  if(CONFIG_VELU_RAM_CODE)
    # Zephyr's MPU forbids running other data.
    set(VELU_RAM_CODE ON)
    zephyr_linker_sources(RAMFUNC_SECTION ram_code.ld)
  endif()
  find_package(Velu REQUIRED COMPONENTS ${CONFIG_VELU_SUITES}
    PATHS "${CMAKE_CURRENT_LIST_DIR}/../cmake" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  zephyr_include_directories("${CMAKE_CURRENT_LIST_DIR}/../include")
  zephyr_link_libraries(Velu::${CONFIG_VELU_SUITES})
endif()
