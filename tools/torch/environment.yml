# torch-npu must share pybind11's ABI with PyTorch. conda-forge's builds have ABI 11, as torch-npu
# 2.13 does; torch-npu 2.14 has ABI 12 and needs PyTorch's own CPU wheel.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytorch=2.13.0=cpu_mkl*
  - pip
  - pip:
      - torch-npu==2.13.0
      - transformers>=5,<6
      - pytest>=8
