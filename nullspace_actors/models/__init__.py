"""Language models as minds: prices, prompts, recall and the record of calls. The adapters do the I/O."""
