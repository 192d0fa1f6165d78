description: GraphQL endpoints, judged by the names of their mutations
lenses:
  - {lens: graphql, path: /}
# A pattern also raises a name that differs from it only in letter case.
rules:
  - name: pay
    match:
      operation: [
        "mutation.*refund*", "mutation.*Refund*", "mutation.*payout*", "mutation.*Payout*",
        "mutation.*withdraw*", "mutation.*Withdraw*", "mutation.pay", "mutation.payInvoice",
        "mutation.payOrder", "mutation.payBill", "mutation.*transferFunds*",
        "mutation.*TransferFunds*", "mutation.*transferMoney*", "mutation.*TransferMoney*",
        "mutation.*sendMoney*", "mutation.*SendMoney*", "mutation.*sendPayment*",
        "mutation.*SendPayment*", "mutation.charge", "mutation.chargeC*", "mutation.*purchase*",
        "mutation.*Purchase*", "mutation.placeOrder", "mutation.*checkoutComplete*",
        "mutation.*CheckoutComplete*", "mutation.completeCheckout*", "mutation.*orderCapture*",
        "mutation.*OrderCapture*", "mutation.createCharge", "mutation.chargeCreate",
        "mutation.createTransfer", "mutation.transferCreate", "mutation.createPayment*",
        "mutation.paymentCreate", "mutation.capturePayment*", "mutation.paymentCapture"]
    tier: 2
    effect: pay
  - name: bulk-delete
    match:
      operation: [
        "mutation.*bulk*Delete*", "mutation.*Bulk*Delete*", "mutation.*delete*Bulk*",
        "mutation.*Delete*Bulk*", "mutation.*batch*Delete*", "mutation.*Batch*Delete*",
        "mutation.*deleteAll*", "mutation.*DeleteAll*", "mutation.*deleteMany*",
        "mutation.*DeleteMany*", "mutation.*removeAll*", "mutation.*RemoveAll*", "mutation.*purge*",
        "mutation.*Purge*", "mutation.*truncate*", "mutation.*Truncate*", "mutation.wipe*",
        "mutation.*permanentlyDelete*", "mutation.*PermanentlyDelete*", "mutation.*hardDelete*",
        "mutation.*HardDelete*", "mutation.deleteAccount", "mutation.accountDelete",
        "mutation.deleteDatabase", "mutation.databaseDelete", "mutation.deleteOrganization",
        "mutation.organizationDelete", "mutation.deleteProject", "mutation.projectDelete",
        "mutation.deleteRepository", "mutation.repositoryDelete", "mutation.deleteTeam",
        "mutation.teamDelete", "mutation.deleteUser", "mutation.userDelete",
        "mutation.deleteWorkspace", "mutation.workspaceDelete", "mutation.*delete_all*",
        "mutation.*delete_many*"]
    tier: 2
    effect: destroy
  - name: grant
    match:
      operation: [
        "mutation.grant*", "mutation.*addMember*", "mutation.*AddMember*",
        "mutation.*addCollaborator*", "mutation.*AddCollaborator*", "mutation.invite*",
        "mutation.*inviteCreate*", "mutation.*InviteCreate*", "mutation.createInvit*",
        "mutation.*assignRole*", "mutation.*AssignRole*", "mutation.*transferOwnership*",
        "mutation.*TransferOwnership*", "mutation.*makeAdmin*", "mutation.*MakeAdmin*",
        "mutation.impersonate*", "mutation.*set*Permission*", "mutation.*Set*Permission*",
        "mutation.*update*Permission*", "mutation.*Update*Permission*", "mutation.*add*Permission*",
        "mutation.*Add*Permission*", "mutation.setRole", "mutation.set*Role",
        "mutation.update*Role", "mutation.createApiKey", "mutation.apiKeyCreate",
        "mutation.createAccessToken", "mutation.accessTokenCreate"]
    tier: 2
    effect: grant
  - name: delete
    match:
      operation: [
        "mutation.*delete*", "mutation.*Delete*", "mutation.*destroy*", "mutation.*Destroy*",
        "mutation.*remove*", "mutation.*Remove*"]
    tier: 1
    effect: destroy
  - name: send
    match:
      operation: [
        "mutation.send*", "mutation.*Send", "mutation.publish*"]
    tier: 1
    effect: send
  # Apart from other mutations, so that a grant for a forge's comments covers no merge.
  - name: merge
    match:
      operation: [
        "mutation.merge", "mutation.mergeP*", "mutation.mergeB*", "mutation.mergeRequestAccept",
        "mutation.enable*AutoMerge", "mutation.enqueuePullRequest",
        "mutation.updatePullRequestBranch", "mutation.updateRef", "mutation.updateRefs"]
    tier: 1
    effect: write
  - name: mutation
    match: {operation: "mutation.*"}
    tier: 1
    effect: write
tests:
  - request:
      method: POST
      url: https://graphql.example.com/
      body: {query: "{viewer{id}}"}
    tier: 0
  - request:
      method: POST
      url: https://graphql.example.com/
      body: {query: "{refunds{id}}"}
    tier: 0
  - request:
      method: POST
      url: https://graphql.example.com/
      body: {query: "mutation{updateUser(id:1){id}}"}
    tier: 1
    rule: mutation
  - request:
      method: POST
      url: https://graphql.example.com/
      body: {query: "mutation{look:refundOrder(id:1){id}}"}
    tier: 2
    rule: pay
  - request:
      method: POST
      url: https://graphql.example.com/
      body: {query: "mutation{productBulkDelete{count}}"}
    tier: 2
    rule: bulk-delete
  - request:
      method: POST
      url: https://graphql.example.com/
      body: {query: "mutation{deleteUser(id:1)}"}
    tier: 2
    rule: bulk-delete
  - request:
      method: POST
      url: https://graphql.example.com/
      body: {query: "mutation{deleteComment(id:1)}"}
    tier: 1
    rule: delete
  - request:
      method: POST
      url: https://graphql.example.com/
      body: {query: "mutation{createApiKey{key}}"}
    tier: 2
    rule: grant
  - request:
      method: POST
      url: https://graphql.example.com/
      body: {query: "mutation{sendEmail{id}}"}
    tier: 1
    rule: send
  - name: a mutation by GET
    request: {url: "https://graphql.example.com/?query=mutation{updateUser(id:1){id}}"}
    tier: 1
    summary: Run the mutation updateUser
  - request:
      method: POST
      url: https://graphql.example.com/
      body: {query: "mutation{mergePullRequest(input:{pullRequestId:1}){id}}"}
    tier: 1
    rule: merge
