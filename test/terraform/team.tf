variable "name" { type = string }
variable "environment" { type = string }

resource "aws_batch_job_queue" "lane" {
  for_each = { fast = 10, "it's $${slow}" = 1 }

  name     = "${var.name}-${each.value}"
  state    = "ENABLED"
  priority = each.value

  compute_environment_order {
    order               = 1
    compute_environment = var.environment
  }
}
