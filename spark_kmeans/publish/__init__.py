"""Turn results into the files of an output folder."""
