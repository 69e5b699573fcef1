"""Small modules that many tests upload."""

APP = """
variable "region" {
  type = string
}

variable "size" {
  type    = number
  default = 1

  validation {
    condition     = var.size <= 10
    error_message = "At most 10."
  }
}

variable "tags" {
  type    = map(string)
  default = {}
}

variable "password" {
  type      = string
  sensitive = true
  default   = null
}

variable "session" {
  type      = string
  ephemeral = true
}
"""


def variable(name, *arguments):
    return f'variable "{name}" {{\n' + "".join(f"  {argument}\n" for argument in arguments) + "}\n"
