"""JavaScript and TypeScript projects."""
