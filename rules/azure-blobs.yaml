# From azure-storage-blob, Azure's Python client. No call opens an upload: its first block is the start.
description: Block uploads to Azure Blob Storage
hosts: ["*.blob.core.windows.net", "*.blob.core.usgovcloudapi.net", "*.blob.core.chinacloudapi.cn", "*.blob.storage.azure.net"]
lenses:
  - {lens: azure_blob, method: PUT}
sequences:
  - start: azure.block
    same: path
    ends: azure.block_list
    # From `sv` on, these make up a shared access signature.
    query:
      [comp, blockid, timeout, sv, ss, srt, sr, sp, st, se, si, sip, spr, ses, sdd, sig, skoid, sktid, skt, ske,
       sks, skv, skdutid, sduoid, saoid, suoid, scid, rscc, rscd, rsce, rscl, rsct]
    covers: this blob's other blocks, and the list that creates or replaces the blob and sets its metadata
    count: 50001
    bytes: 10GiB
    within: 2h
rules:
  - name: upload
    match: {operation: [azure.block, azure.block_list]}
    tier: 1
    effect: write
tests:
  - request: {method: PUT, url: "https://acme.blob.core.windows.net/reports/q3.csv?comp=block&blockid=AA%3D%3D", body: data}
    tier: 1
    summary: Upload acme.blob.core.windows.net/reports/q3.csv, in blocks
  - request: {method: PUT, url: "https://acme.blob.core.windows.net/reports/q3.csv?comp=blocklist", body: "<BlockList/>"}
    tier: 1
    summary: Create or replace acme.blob.core.windows.net/reports/q3.csv from its blocks
  - name: Put Block From URL
    request:
      method: PUT
      url: "https://acme.blob.core.windows.net/reports/q3.csv?comp=block&blockid=AA%3D%3D"
      headers: {x-ms-copy-source: "https://acme.blob.core.windows.net/private/keys"}
    tier: 1
    rule: default
  - request: {method: PUT, url: "https://acme.blob.core.windows.net/reports/q3.csv?comp=tier"}
    tier: 1
    rule: default
  - request: {method: GET, url: "https://acme.blob.core.windows.net/reports/q3.csv?comp=blocklist"}
    tier: 0
