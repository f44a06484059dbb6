"""Speed and memory, each beside its peer in the same run. `make bench` runs them all."""

from senses.runtime import gensim_build

gensim_build.provide()  # a peer
