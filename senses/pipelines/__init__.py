"""Components that put senses into other libraries' pipelines."""
