# Fails the pipeline if the image would not come up tuned. An earlier job leaves the image's tree in image.tar.
verify-image:
  script:
    - mkdir image && tar -xf image.tar -C image --exclude='./dev/*'
    - hosttune verify --image image --format junit --output hosttune.xml
  artifacts:
    when: always
    reports:
      junit: hosttune.xml
