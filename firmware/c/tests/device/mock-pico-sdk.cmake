# The Pico SDK puts the processor's flags in CMAKE_C_FLAGS, and the glue needs nothing else of it.
set(PICO_VELU_SUITES ${SUITES})
include(${PACKAGE}/pico-sdk/velu.cmake)
target_link_libraries(device PRIVATE pico_velu)
