"""Figures of trends, comparisons and collocates."""
