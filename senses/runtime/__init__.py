"""What any step may need from the machine: arrays, folders, workers and downloads."""
