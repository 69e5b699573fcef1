"""Recording runs, and answering what was applied and what is pending."""
