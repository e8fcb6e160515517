*(.data.velu_ram_code.*)
