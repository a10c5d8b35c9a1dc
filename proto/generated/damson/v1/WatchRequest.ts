// Original file: anser.proto


export interface WatchRequest {
}

export interface WatchRequest__Output {
}
