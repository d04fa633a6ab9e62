"""The expression language: a subset of Python's syntax, parsed into typed trees and never passed to eval."""
