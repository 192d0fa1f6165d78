# From Google's Python clients: google-cloud-storage and google-api-python-client.
description: Resumable uploads to Cloud Storage, Drive, Gmail and Google's other JSON APIs
hosts: ["*.googleapis.com"]
lenses:
  - {lens: google_upload, path: ["/upload/**", "/resumable/upload/**"]}
sequences:
  - start: google.upload.start
    follow: location
    steps: google.upload.chunk
    ends: google.upload.end
    covers: this upload's content
    count: 10000
    bytes: 10GiB
    within: 2h
rules:
  - name: resumable
    match: {operation: [google.upload.start, google.upload.chunk, google.upload.end]}
    tier: 1
    effect: write
    # Whoever has a session's id can write to it.
    secrets: [upload_id]
tests:
  - request:
      method: POST
      url: "https://storage.googleapis.com/upload/storage/v1/b/reports/o?uploadType=resumable"
      headers: {x-upload-content-length: "2097152"}
      body: {name: q3.csv}
    tier: 1
    summary: Upload q3.csv (2 MiB) to storage.googleapis.com/upload/storage/v1/b/reports/o
  - request: {method: PATCH, url: "https://www.googleapis.com/upload/drive/v3/files/f1?uploadType=resumable"}
    tier: 1
    summary: Upload a file to www.googleapis.com/upload/drive/v3/files/f1
  - request: {method: POST, url: "https://gmail.googleapis.com/resumable/upload/gmail/v1/users/me/messages/import?uploadType=resumable"}
    tier: 1
    rule: resumable
  - request:
      method: PUT
      url: "https://www.googleapis.com/upload/drive/v3/files?uploadType=resumable&upload_id=u1"
      headers: {content-range: bytes 0-3/8}
      body: data
    tier: 1
    summary: Continue an upload to www.googleapis.com/upload/drive/v3/files
  - request:
      method: PUT
      url: "https://www.googleapis.com/upload/drive/v3/files?uploadType=resumable&upload_id=u1"
      headers: {content-range: bytes 4-7/8}
      body: data
    tier: 1
    summary: Finish an upload to www.googleapis.com/upload/drive/v3/files
  - request: {method: GET, url: "https://storage.googleapis.com/storage/v1/b/reports/o"}
    tier: 0
