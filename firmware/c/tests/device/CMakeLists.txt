# The firmware of main.c, on the CMake package in PACKAGE. SUITES names its library, and FLASH and RAM
# are addresses, and STACK is a size. With SDK, it takes the library through that SDK's glue, and a mock of the SDK.
cmake_minimum_required(VERSION 3.16)
project(device C)

add_executable(device board.c main.c)
target_compile_options(device PRIVATE -std=c99 -Os -Wall -Wextra -pedantic -Werror -ffreestanding -ffunction-sections)
target_link_options(device PRIVATE -nostdlib -Wl,--gc-sections,--fatal-warnings,--defsym=FLASH=${FLASH},--defsym=RAM=${RAM}
                    -Wl,--defsym=STACK=${STACK} -T${CMAKE_CURRENT_SOURCE_DIR}/link.ld)

if(SDK)
  include(mock-${SDK}.cmake)
else()
  find_package(Velu 0.1 REQUIRED COMPONENTS ${SUITES} PATHS ${PACKAGE} NO_DEFAULT_PATH)
  target_link_libraries(device PRIVATE Velu::${SUITES})
endif()
target_link_libraries(device PRIVATE gcc)
