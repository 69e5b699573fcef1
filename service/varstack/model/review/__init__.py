"""Review of writes by a second person, and the proposals that wait for it."""
