"""The client's side of `varstack sync`: the request, the preview and the confirmation."""
