from predcheck.checks.replicates.vpc.result import VpcResult as VpcResult  # TEMPORARY
