# What alphagov/forms-deploy checks of its tfvars files with RSpec, as rules.

rule "domain_is_the_services" {
  environments  = ["dev", "staging", "production", "user-research"]
  condition     = endswith(var.root_domain, "forms.service.gov.uk")
  error_message = "${var.root_domain} lies outside the service's domain."
}

rule "capacities_are_in_order" {
  condition = alltrue([
    for app in [var.forms_admin_settings, var.forms_product_page_settings, var.forms_runner_settings] :
    try(app.min_capacity <= app.max_capacity, false)
  ])
  error_message = "Each app needs both capacities, and the least may not be above the most."
}

rule "capacities_fill_three_zones" {
  condition = alltrue([
    for app in [var.forms_admin_settings, var.forms_product_page_settings, var.forms_runner_settings] :
    try(app.min_capacity % 3 == 0 && app.max_capacity % 3 == 0, false)
  ])
  error_message = "A capacity is a whole multiple of three."
}

rule "tasks_have_an_allowed_size" {
  condition = alltrue([
    for app in [var.forms_admin_settings, var.forms_product_page_settings, var.forms_runner_settings] :
    contains(lookup({
      256   = tolist([512, 1024, 2048])
      512   = tolist([1024, 2048, 4096, 8192, 16384])
      1024  = range(2048, 8193, 1024)
      2048  = range(4096, 16385, 1024)
      4096  = range(8192, 30721, 1024)
      8192  = range(16384, 61441, 4096)
      16384 = range(32768, 122881, 8192)
    }, app.cpu, []), app.memory)
  ])
  error_message = "That cpu, or that memory with it, is not allowed."
}

rule "one_log_stream" {
  modules       = ["auth0"]
  unique        = [var.environmental_settings.enable_auth0_splunk_log_stream ? "the log stream" : null]
  error_message = "Only one environment may stream Auth0's logs."
}
