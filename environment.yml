# All that building perfloom needs, for those without root. What is built with it runs on glibc 2.28 and later.
channels: [conda-forge]
dependencies:
  - gcc_linux-64
  - sysroot_linux-64=2.28
  - cmake
  - make
  - pkg-config
  - python=3.12
  - pip
  - bzip2
  - elfutils
  - expat
  - libarchive
  - libcurl
  - libdeflate
  - isa-l
  - liblzma-devel
  - libmd
  - libutf8proc
  - xxhash
  - yaml
  - zlib
  - zstd
