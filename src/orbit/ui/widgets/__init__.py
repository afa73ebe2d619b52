"""Widgets that know nothing about sessions or waves."""
