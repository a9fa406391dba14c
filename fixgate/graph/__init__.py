"""The LangGraph machine: state, nodes, prompts and the model client."""
