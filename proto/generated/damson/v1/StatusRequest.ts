// Original file: admin.proto


export interface StatusRequest {
}

export interface StatusRequest__Output {
}
