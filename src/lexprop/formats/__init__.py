"""Read and write tables, corpora and HDF5 files. Input is validated here, once."""
