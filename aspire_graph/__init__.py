"""Find out whether planted text can make your own LangChain or LangGraph agent do harm."""
