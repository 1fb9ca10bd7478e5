locals {
  network = {
    subnets            = ["subnet-0a", "subnet-0b"]
    security_group_ids = ["sg-0a"]
  }
  tags = { team = "genomics" }
}

resource "aws_batch_compute_environment" "fargate" {
  name = "fargate"
  type = "MANAGED"
  tags = local.tags

  compute_resources {
    type               = "FARGATE"
    max_vcpus          = 16
    subnets            = local.network.subnets
    security_group_ids = local.network.security_group_ids
  }
}

resource "aws_batch_compute_environment" "spot" {
  name = "Spot_Pool"
  type = "MANAGED"

  compute_resources {
    type                = "SPOT"
    allocation_strategy = "SPOT_PRICE_CAPACITY_OPTIMIZED"
    min_vcpus           = 0
    max_vcpus           = 256
    instance_type       = ["c6i", "m6i"]
    instance_role       = "arn:aws:iam::111122223333:instance-profile/node"
    subnets             = local.network.subnets
    security_group_ids  = local.network.security_group_ids
    tags                = local.tags
  }
}

resource "aws_batch_scheduling_policy" "shares" {
  name = "shares"
  tags = local.tags

  fair_share_policy {
    share_decay_seconds = 3600
    compute_reservation = 10

    share_distribution {
      share_identifier = "oncology"
      weight_factor    = 0.5
    }
  }
}

resource "aws_batch_job_queue" "research" {
  name                  = "research"
  state                 = "ENABLED"
  priority              = 10
  scheduling_policy_arn = aws_batch_scheduling_policy.shares.arn
  tags                  = local.tags

  compute_environment_order {
    order               = 1
    compute_environment = aws_batch_compute_environment.spot.arn
  }
}

resource "aws_batch_job_queue" "reports" {
  name     = "reports"
  state    = "ENABLED"
  priority = 1

  compute_environment_order {
    order               = 1
    compute_environment = aws_batch_compute_environment.fargate.arn
  }
}

resource "aws_batch_job_definition" "align" {
  name       = "align"
  type       = "container"
  parameters = { sample = "none" }
  tags       = local.tags

  container_properties = jsonencode({
    image       = "public.ecr.aws/docker/library/busybox:1.36"
    command     = ["echo", "Ref::sample"]
    environment = [{ name = "STAGE", value = "prod" }, { name = "REFERENCE", value = "GRCh38" }]
    resourceRequirements = [
      { type = "VCPU", value = "4" },
      { type = "MEMORY", value = "8192" },
    ]
  })

  retry_strategy {
    attempts = 3

    evaluate_on_exit {
      on_status_reason = "Host EC2*"
      action           = "RETRY"
    }
  }

  timeout {
    attempt_duration_seconds = 3600
  }
}

resource "aws_batch_job_definition" "report" {
  name                  = "report"
  type                  = "container"
  platform_capabilities = ["FARGATE"]

  container_properties = jsonencode({
    image            = "public.ecr.aws/docker/library/busybox:1.36"
    executionRoleArn = "arn:aws:iam::111122223333:role/task-execution"
    resourceRequirements = [
      { type = "VCPU", value = "0.25" },
      { type = "MEMORY", value = "512" },
    ]
  })
}

module "team" {
  source   = "./team"
  for_each = toset(["vision", "speech"])

  name        = each.key
  environment = aws_batch_compute_environment.fargate.arn
}
