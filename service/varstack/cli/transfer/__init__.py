"""Moving values between the service and a folder of files."""
