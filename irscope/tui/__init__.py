"""The browser. Panes draw one state, actions change it, and slow work runs in lanes."""
