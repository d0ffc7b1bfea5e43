"""The hooks in LangChain and LangGraph, and the code that drives a graph."""
