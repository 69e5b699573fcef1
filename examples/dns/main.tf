variable "records" {
  description = "The zone's records, by name."
  type = map(object({
    target = string
    ttl    = optional(number, 3600)
  }))

  validation {
    condition     = alltrue([for record in var.records : record.ttl >= 30])
    error_message = "A record lives for 30 seconds or more."
  }
}
