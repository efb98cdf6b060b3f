# Shortens the build of llama-cpp-python. It is read after that package's project() call.

# The helpers of llama.cpp's command-line tools, which the Python package never loads.
set(LLAMA_BUILD_COMMON OFF)

# libllama only describes the model. All arithmetic is in ggml, which keeps its -O3.
cmake_language(DEFER CALL target_compile_options llama PRIVATE -O1)
