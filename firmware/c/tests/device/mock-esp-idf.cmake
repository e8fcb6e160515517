# What a component without sources sees of ESP-IDF.
function(idf_component_register)
  cmake_parse_arguments(given "" "" INCLUDE_DIRS ${ARGN})
  add_library(__idf_velu INTERFACE)
  target_include_directories(__idf_velu INTERFACE ${CMAKE_CURRENT_LIST_DIR}/${given_INCLUDE_DIRS})
  set(COMPONENT_LIB __idf_velu PARENT_SCOPE)
endfunction()

set(CONFIG_VELU_SUITES ${SUITES})
add_subdirectory(${PACKAGE}/esp-idf/velu velu)
target_link_libraries(device PRIVATE __idf_velu)
