name: velu
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig
