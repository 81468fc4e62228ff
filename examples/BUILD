exports_files(["transposed_input.hlo"])
