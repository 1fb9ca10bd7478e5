# Replace the role, the image and the bucket with yours.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: ServiceJob
metadata:
  name: train-classifier
spec:
  jobQueueRef: {from: {name: sagemaker}}
  quotaShareRef: {from: {name: vision}}
  serviceJobType: SAGEMAKER_TRAINING
  schedulingPriority: 10
  # SageMaker's CreateTrainingJob request.
  serviceRequestPayload: |
    {
      "TrainingJobName": "train-classifier",
      "RoleArn": "arn:aws:iam::111122223333:role/sagemaker-training",
      "AlgorithmSpecification": {
        "TrainingImage": "111122223333.dkr.ecr.us-west-2.amazonaws.com/classifier:1",
        "TrainingInputMode": "File"
      },
      "OutputDataConfig": {"S3OutputPath": "s3://amzn-s3-demo-bucket/models"},
      "ResourceConfig": {"InstanceType": "ml.m5.large", "InstanceCount": 1, "VolumeSizeInGB": 10},
      "StoppingCondition": {"MaxRuntimeInSeconds": 3600}
    }
